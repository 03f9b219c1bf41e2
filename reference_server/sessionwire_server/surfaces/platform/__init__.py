"""The surface `platform`: the HTTP contracts under `/api/v1`."""
