"""How JavaScript and TypeScript source uses one package: its calls, their options, and what slips out of sight."""
