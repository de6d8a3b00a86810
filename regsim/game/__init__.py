"""The game, in numbers only. To follow `solve`, read in this order:

sponsor_types  who may hold a new drug, and what it believes (with `signals`, its pilot)
actions        what it may do: a design, a size and a stopping rule
response       which action it takes
game           the three tables together, with `scenario.effects`
policies       the best announcements (by `proof` or by `search`, for an `objective`)
outcome        what follows from an announcement
solution       all of that, with the `verdict`
"""
