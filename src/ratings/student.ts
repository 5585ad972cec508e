/** P(|T| ≤ t) for Student's t with a whole number of degrees of freedom: Abramowitz and Stegun 26.7.3 and 26.7.4. */
function centralMass(t: number, freedom: number): number {
  const angle = Math.atan(t / Math.sqrt(freedom));
  const isOdd = freedom % 2 === 1;
  let term = isOdd ? Math.cos(angle) : 1;
  let series = 0;
  for (let power = isOdd ? 1 : 0; power <= freedom - 2; power += 2) {
    series += term;
    term *= (Math.cos(angle) ** 2 * (power + 1)) / (power + 2);
  }
  return isOdd ? (2 / Math.PI) * (angle + Math.sin(angle) * series) : Math.sin(angle) * series;
}

/** How many standard errors a 95% interval reaches, by bisection. */
export function student95(freedom: number): number {
  let [low, high] = [1.9, 13];
  while (high - low > 1e-9) {
    const middle = (low + high) / 2;
    if (centralMass(middle, freedom) < 0.95) low = middle;
    else high = middle;
  }
  return high;
}
