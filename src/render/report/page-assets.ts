export const STYLESHEET = `
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --text: #1c2128; --soft: #5b6570; --line: #dde1e6;
  --link: #1558c0; --bad: #c5221f; --good: #17753a; --bad-tint: #fdf0ef; }
@media (prefers-color-scheme: dark) {
  :root { --page: #101317; --card: #191d23; --text: #e3e7ec; --soft: #98a2ad; --line: #30363e;
    --link: #82b4ff; --bad: #ff7b72; --good: #5fd184; --bad-tint: #2a1a1b; }
}
.c0 { --c: #8795a8; } .c1 { --c: #3d86e0; } .c2 { --c: #20a89a; } .c3 { --c: #9468d8; }
.c4 { --c: #dba326; } .c5 { --c: #62ad45; } .c6 { --c: #4fbbe0; } .c7 { --c: #a8835f; }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0; background: var(--page); color: var(--text); font: 14px/1.45 system-ui, sans-serif; }
main { max-width: 1320px; margin: auto; padding: 20px; }
a { color: var(--link); text-decoration: none; }
a:hover { text-decoration: underline; }
h1 { margin: 0; font-size: 24px; } h2 { margin: 0; font-size: 15px; overflow-wrap: anywhere; }
small, .hint { color: var(--soft); font-size: 12px; font-weight: normal; } .hint { margin: 2px 0 8px; }
header, .heading, .figures, .legend { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 16px; }
header { justify-content: space-between; }
.verdict { font-size: 13px; padding: 2px 10px; border: 1px solid; border-radius: 12px; vertical-align: middle; }
.good { color: var(--good); } .bad, .is-failed, .figures .is-failed b, .has-failure .name { color: var(--bad); }
.figures { gap: 4px 26px; color: var(--soft); font-size: 12px; } .figures b { display: block; font-size: 20px; color: var(--text); }
section { margin-top: 12px; padding: 12px 16px; min-width: 0; background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
.failures { background: var(--bad-tint); border-color: var(--bad); overflow-wrap: anywhere; } .failures p { margin: 0 0 6px; }
.heading h2 { flex: 1; } label { color: var(--soft); }
input[type=search] { padding: 4px 8px; font: inherit; color: inherit; background: var(--page); border: 1px solid var(--line); border-radius: 6px; }
.legend { margin: 6px 0; font-size: 12px; color: var(--soft); }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; border-radius: 2px; background: var(--c); }
.timeline { max-height: 70vh; overflow: hidden auto; font-size: 12px; }
.lane, .axis { display: grid; grid-template-columns: min(270px, 35%) 1fr; padding-right: 8px; }
.lane { content-visibility: auto; contain-intrinsic-size: auto 17px; } .lane:hover { background: var(--page); }
.lane > :last-child { background: linear-gradient(to right, var(--line) 1px, transparent 1px) 0 0 / var(--tick) 100%; }
.name { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; line-height: 17px; } .name small { font-size: 11px; }
.axis { position: sticky; top: 0; z-index: 2; background: var(--card); color: var(--soft); }
.marks, .track { position: relative; height: 17px; }
.marks span { position: absolute; padding-left: 3px; white-space: nowrap; border-left: 1px solid var(--line); background: var(--card); }
.marks .batch { border-left: 2px solid var(--text); color: var(--text); }
.track a { position: absolute; top: 3px; height: 11px; min-width: 3px; border-radius: 2px; background: var(--c); }
.track a:hover, .track a:focus { z-index: 1; filter: brightness(1.25); }
.track .failed, .legend .failed { background: repeating-linear-gradient(135deg, var(--bad) 0 4px, var(--bad-tint) 4px 6px); }
.track .unfinished, .track .unchanged { opacity: .45; }
.critical { outline: 1.5px solid var(--text); }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); gap: 0 12px; }
.path, .diagram { max-height: 640px; overflow: auto; } .diagram svg { display: block; margin: auto; }
table { width: 100%; border-collapse: collapse; } td { padding: 4px 0; border-top: 1px solid var(--line); overflow-wrap: anywhere; }
.time { padding: 0 12px; text-align: right; white-space: nowrap; } .share { width: 28%; }
.share i { display: block; height: 9px; min-width: 2px; border-radius: 2px; background: var(--c); }
.edge { fill: none; stroke: var(--soft); } .barrier { stroke: var(--text); stroke-width: 4; stroke-linecap: round; }
.stage rect { fill: var(--c); } .stage rect:first-of-type { fill: var(--card); stroke: var(--soft); }
.stage.has-failure rect:first-of-type { fill: var(--bad-tint); stroke: var(--bad); }
.stage.idle rect:first-of-type { stroke-dasharray: 3 3; }
.stage text { fill: var(--text); font-size: 12px; } .stage .note { fill: var(--soft); font-size: 11px; }
summary { cursor: pointer; padding: 2px 0; } .steps details details { margin-left: 18px; }
dl { display: grid; grid-template-columns: auto 1fr; gap: 2px 14px; margin: 8px 0; } dt { color: var(--soft); }
dd { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
pre { margin: 8px 0; padding: 10px; font-size: 12px; white-space: pre-wrap; overflow-wrap: anywhere; background: var(--page); border-radius: 6px; }
aside { position: fixed; inset: 0 0 0 auto; z-index: 3; width: min(560px, 100%); padding: 18px; overflow: auto;
  background: var(--card); border-left: 1px solid var(--line); box-shadow: 0 0 24px #0004; }
aside button { float: right; font-size: 22px; line-height: 1; color: inherit; background: none; border: 0; cursor: pointer; }
`;

/** The page reads without it. It only filters the lanes and shows a step beside them. */
export const SCRIPT = `
const panel = document.getElementById("panel");
addEventListener("click", (event) => {
  if (event.target.closest("aside button")) panel.hidden = true;
  const link = event.target.closest('a[href^="#s"]');
  if (!link) return;
  event.preventDefault();
  const step = document.getElementById(link.hash.slice(1));
  panel.querySelector("h2").replaceChildren(...step.previousSibling.cloneNode(true).childNodes);
  panel.querySelector("div").replaceChildren(...step.cloneNode(true).childNodes);
  panel.hidden = false;
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") panel.hidden = true;
});
addEventListener("input", () => {
  const wanted = document.getElementById("filter").value.toLowerCase();
  const onlyFailed = document.getElementById("only-failed").checked;
  for (const lane of document.querySelectorAll(".lane")) {
    const matches = lane.textContent.toLowerCase().includes(wanted);
    lane.hidden = !matches || (onlyFailed && !lane.classList.contains("has-failure"));
  }
});
`;
