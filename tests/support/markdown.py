"""A reply that uses each kind of Markdown, for the tests of the places that draw it."""

CODE = """\
def twice(f):
    # Call it two times. That's all!

    def wrapper(*args, **kwargs):
        return [f(*args, **kwargs) for _ in range(2)]

    return wrapper"""

LESSON = f"""\
## Decorators

A decorator is *just* a function, as `twice` is:

```python
{CODE}
```

1. It **wraps** another.
2. It takes $n^2$ steps, or $n$ at best.
   - Fill the gap: 2*3*4 = ___

| Calls | Price |
| :-: | --: |
| 1 | $5 |

They cost $5 and $10."""
