"""The tutor. Its transitions are pure: each takes a `TutorState` and a `Classroom`, and returns the next state.

`visit.py` serves one call, `responding.py` one message, and `exchange.py` runs the transitions.
Only they and the `ModelSteps` use the database or a model.
"""
