#pragma once

// A security descriptor that lets in this user and nobody else. Release it with LocalFree(). NULL
// on failure.
void *describe_private_access(void);
