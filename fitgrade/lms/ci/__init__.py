"""GitHub and GitLab: workflows, student repositories, and reports for a job."""
