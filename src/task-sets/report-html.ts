import { html, raw } from "hono/html";
import { intervalBar, REPORT_COLUMNS, reportBasis, reportNotes } from "../protocol/report-wording.ts";
import type { SetReport } from "../protocol/task-set.ts";
import { dayOf } from "../protocol/time.ts";

const STYLE = `
  :root { color-scheme: light dark; --line: light-dark(#dfe2e8, #2e333e); --muted: light-dark(#59616f, #9aa3b2) }
  body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
  h1 { font-size: 1rem; color: var(--muted) } h2 { font-size: 1.1rem; margin-top: 2rem }
  .verdict { font-size: 1.5rem; font-weight: 600; margin: 0 } .muted { color: var(--muted) }
  .scroll { overflow-x: auto } table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
  th, td { text-align: left; padding: .5rem .75rem; border-bottom: 1px solid var(--line); white-space: nowrap }
  thead th { font-size: .8rem; color: var(--muted) } svg { color: light-dark(#4353d9, #9aa5ff) }
  @media (max-width: 40rem) { tr > :nth-child(2) { display: none } th, td { padding-inline: .4rem } }`;

/** One file, with no script and nothing to fetch. */
export async function reportAsHtml(report: SetReport): Promise<string> {
  const rows = report.contestants.map((row) => {
    const bar = intervalBar(report, row);
    const marks =
      bar &&
      html`<line x1="${bar.low}" x2="${bar.high}" y1="6" y2="6" stroke="currentColor" stroke-width="2"/><circle cx="${bar.points}" cy="6" r="4" fill="currentColor"/>`;
    const cells = Object.values(REPORT_COLUMNS).map((cell) => html`<td>${cell(row)}</td>`);
    return html`<tr><th scope="row">${row.name}</th><td><svg width="160" height="12" aria-hidden="true">${marks}</svg></td>${cells}</tr>`;
  });
  const reasons = report.reasons.map(
    ({ task, outcome, reason }) => html`<li>${reason} <span class="muted">(${task}: ${outcome})</span></li>`,
  );
  const page = await html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>${report.name} · SE Arena</title>
<style>${raw(STYLE)}</style>
<h1>${report.name}</h1>
<p class="verdict">${report.verdict}</p>
<p class="muted">${reportBasis(report)} Made with SE Arena on ${dayOf(Date.now())}.</p>
<div class="scroll"><table>
<thead><tr><th>Contestant</th><th>Interval</th>${Object.keys(REPORT_COLUMNS).map((title) => html`<th>${title}</th>`)}</tr></thead>
<tbody>${rows}</tbody>
</table></div>
<ul>${reportNotes(report).map((note) => html`<li>${note}</li>`)}</ul>
${reasons.length > 0 && html`<h2>What judges said</h2><ul>${reasons}</ul>`}
</html>
`;
  return String(page);
}
