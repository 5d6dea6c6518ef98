version: 1
denylist: ["**/.env*", "**/auth/**"]
maxFiles: 10
maxLines: 300
autoMergeAllowlist: ["docs/**"]
