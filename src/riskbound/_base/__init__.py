"""What every layer needs: refusals, input checks, label matching, words and numbers."""
