"""The browser page: `session` plays, `charts` and `page` draw, and `server` serves."""
