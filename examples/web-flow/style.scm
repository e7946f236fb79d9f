(define style-sheet "
  :root { --ink: #22302a; --faint: #5f6d66; --line: #d8ddd5; --leaf: #2f6b4b; }
  * { box-sizing: border-box; }
  body { max-width: 36rem; margin: 0 auto; padding: 2rem 1rem; background: #f4f3ec;
         color: var(--ink); font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
  a { color: var(--leaf); }
  header { display: flex; flex-wrap: wrap; gap: .5rem 1rem; justify-content: space-between;
           align-items: baseline; margin-bottom: 1rem; }
  header a { font: bold 1.3rem Georgia, serif; text-decoration: none; }
  ol { display: flex; gap: 1rem; margin: 0; padding: 0; list-style: none; color: var(--faint);
       font-size: .875rem; }
  [aria-current] { color: var(--ink); font-weight: 600; border-bottom: 2px solid var(--leaf); }
  main { padding: 1.5rem; border: 1px solid var(--line); border-radius: .75rem; background: white; }
  main > :last-child { margin-bottom: 0; }
  h1 { margin: 0 0 1.25rem; font: 1.6rem/1.25 Georgia, serif; }
  label { display: block; margin-bottom: .75rem; }
  input { accent-color: var(--leaf); font: inherit; }
  input:not([type]) { display: block; width: 100%; margin: .25rem 0 1rem; padding: .6rem .75rem;
                      border: 1px solid var(--faint); border-radius: .5rem; }
  .choice { display: grid; grid-template-columns: auto 1fr auto; gap: .75rem; align-items: center;
            padding: .75rem 1rem; border: 1px solid var(--line); border-radius: .5rem;
            cursor: pointer; }
  .choice:has(:checked) { border-color: var(--leaf); background: #f0f7f2; }
  small { display: block; color: var(--faint); }
  button { margin-top: .5rem; padding: .65rem 1.5rem; border: 0; border-radius: .5rem;
           background: var(--leaf); color: white; font: inherit; font-weight: 600; cursor: pointer; }
  :focus-visible { outline: 2px solid var(--leaf); outline-offset: 2px; }
  [role=alert] { padding: .6rem 1rem; border-radius: .5rem; background: #fbeae6; color: #8f2a17; }
  table { width: 100%; margin-bottom: 1rem; border-collapse: collapse; }
  th, td { padding: .6rem 0; border-top: 1px solid var(--line); vertical-align: top; }
  th { color: var(--faint); font-weight: normal; text-align: left; overflow-wrap: normal; }
  td { padding-left: 1rem; text-align: right; }
  .charges td { white-space: nowrap; }
  tfoot tr > * { color: var(--ink); font-weight: 600; }
  footer { margin-top: 1rem; color: var(--faint); font-size: .875rem; }
")
