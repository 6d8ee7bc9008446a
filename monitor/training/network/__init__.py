"""The emotion paper's recurrent network."""
