"""Reading and comparing typed maths and units."""
