version: 1
servers:
  https://datahub.acme.example:
    token_env: ACME_TOKEN
    extra_headers: { X-Team: data }
    ca_certificate_path: acme.pem
