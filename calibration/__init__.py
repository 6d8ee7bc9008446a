"""Device profiles, protocols, questionnaire keys and notices. Data only."""
