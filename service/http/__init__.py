"""What all resources share: access, request bodies, errors and the OpenAPI document."""
