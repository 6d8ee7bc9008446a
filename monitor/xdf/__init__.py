"""Reading and writing XDF, in bounded memory and whatever state a file is in."""
