CREATE INDEX approvals_in_order ON prompts (ordinal)
    WHERE prompt ->> 'kind' = 'approval' AND copy_of IS NULL;
