"""The functions that users call. Each joins the numbers of the layers below to their words."""
