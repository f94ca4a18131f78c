"""The stage after the exhibit: everyone's turns, and which of them are the questioned speaker's."""
