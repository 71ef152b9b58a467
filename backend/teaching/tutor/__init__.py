"""The tutor. Its transitions are pure: each takes a `TutorState` and a `Classroom`, and returns the next state.

`exchange.py` does everything that needs the database or a model.
"""
