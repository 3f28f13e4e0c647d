"""What the pages of both apps share: forms, paging, addresses and the job queue."""
