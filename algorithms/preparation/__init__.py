"""The steps before a method: learnt from the training rows, and repeated on new ones."""
