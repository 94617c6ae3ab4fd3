"""Blind rating studies: the paper's user study and its evaluation."""
