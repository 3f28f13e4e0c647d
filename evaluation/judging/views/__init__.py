"""The pages that judges see."""
