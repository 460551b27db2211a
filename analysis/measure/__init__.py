"""From paths to figures: drift, kinematics, grades, concentration and their limits."""
