"""What a user writes: drugs, stakes, the kinds of player, and the files that hold them."""
