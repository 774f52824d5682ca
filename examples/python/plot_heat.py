"""Runs diffuse() of heat.so on two new ranks, and draws the plate into heat.png."""

import matplotlib.pyplot as plt
import numpy as np
import xmp

n, steps = 200, 2000
plate = np.zeros((n, n))
plate[0, 50:150] = 100
plate[120:160, 40:80] = 400

job = xmp.Lib("heat.so").spawn(2, "diffuse", (n, steps, plate))
result = job.arguments[2]
print(f"mean temperature: {result.mean():.6f}")

plt.imshow(result, cmap="inferno")
plt.colorbar(label="temperature")
plt.title(f"After {steps} steps")
plt.savefig("heat.png")
