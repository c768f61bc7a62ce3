"""From the text that names a policy, an environment or a study to the object itself."""
