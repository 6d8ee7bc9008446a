"""Movement of the body, which tells exercise from stress."""
