"""What two or more learners share."""
