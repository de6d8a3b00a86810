"""The repeated game as a Mesa model. To follow a round, read in this order:

model       the order of play
sponsors    the agents, with `regulators` and `readers`
valuations  the offers that a sponsor gets, and what it takes them to be worth
rounds      a round's record; its trials run in `batches`, on the drugs and patients of `draws`
firms       who closes, and who enters
roster      who plays now, out of the `cast` of all who ever have
log         the tables, with `tally` for the summaries and `paired` for comparisons
"""
