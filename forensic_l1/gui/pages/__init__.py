"""The screens of the window, and the steps of an open case."""
