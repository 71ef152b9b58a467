"""The teaching arithmetic. Nothing here touches a database or a model."""
