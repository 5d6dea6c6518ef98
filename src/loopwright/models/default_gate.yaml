version: 1
# Only a person may change these. Workflows, agent instructions and this file are always protected.
denylist:
  - "**/.env"
  - "**/.env.*"
  - "**/*.{pem,key,p12,pfx}"
  - "**/{secrets,credentials}/**"
  - "**/auth/**"
  - "**/{payments,billing}/**"
  - "**/migrations/**"
  - "**/.terraform/**"
  - "**/*.{tf,tfvars}"
  - "**/k8s/production/**"
maxFiles: 10
# What a loop at L3 may merge by itself, such as "docs/**".
autoMergeAllowlist: []
