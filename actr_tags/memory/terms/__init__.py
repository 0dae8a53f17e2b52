"""The mechanisms of activation. Each uses the same extension points as a user's."""
