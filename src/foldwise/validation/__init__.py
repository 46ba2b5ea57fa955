"""Cross-validation of any model, and the shortcuts and in-sample criteria that go beside it."""
