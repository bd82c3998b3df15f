// Every way in which the open page overflows, overlaps or cuts its text, as a list of sentences.
(() => {
  const SLACK = 1.5; // pixels
  const faults = [];
  const page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) faults.push("the page scrolls sideways");
  for (const fold of document.querySelectorAll("details")) fold.open = true;

  const pieces = [];
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const parent = node.parentElement;
    const text = node.data.trim().slice(0, 40);
    if (!text || !parent.checkVisibility({ visibilityProperty: true })) continue;
    const range = new Range();
    range.selectNode(node);
    const lines = [...range.getClientRects()].filter((line) => line.width > 0 && line.height > 0);
    if (lines.length > 1 && /^[-+]?[\d,.]+%?$/.test(node.data.trim())) faults.push(`${text} is split`);
    for (const selector of ["td, th", "figure", ".head > *", ".card, .verdict"]) {
      const box = parent.closest(selector)?.getBoundingClientRect();
      // A space at the end of a wrapped line hangs outside its box, and cannot be seen.
      const slack = SLACK + (lines.length > 1 ? 9 : 0);
      if (box && lines.some((line) => line.left < box.left - SLACK || line.right > box.right + slack))
        faults.push(`${text} leaves its ${selector}`);
    }
    for (const line of lines) {
      // The boxes of neighbouring lines touch, so only the middle of each counts.
      const inset = line.height / 4;
      pieces.push({ node, text, left: line.left, right: line.right, top: line.top + inset, bottom: line.bottom - inset });
    }
  }

  pieces.sort((a, b) => a.top - b.top);
  pieces.forEach((a, at) => {
    for (let next = at + 1; next < pieces.length && pieces[next].top < a.bottom; next++) {
      const b = pieces[next];
      if (a.node !== b.node && Math.min(a.right, b.right) - Math.max(a.left, b.left) > SLACK)
        faults.push(`${a.text} overlaps ${b.text}`);
    }
  });
  return [...new Set(faults)];
})()
