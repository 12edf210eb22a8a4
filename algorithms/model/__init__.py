"""What a job leaves behind: its run, the fitted chain, and the file that holds one."""
