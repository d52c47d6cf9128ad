"""SIGKILLs a hub and its workers at random moments, and checks that the site loses nothing."""
