"""What is known about one person: baselines, light response, traits, ratings. No I/O."""
