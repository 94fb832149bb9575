'use strict';

// Gives a long list a filter, and shows it a part at a time. Returns a function that reorders it.
function addControls(list, parent, noun) {
  let items = Array.from(parent.children);
  const step = items.filter(item => !item.hidden).length;
  let limit = step;
  const texts = new Map();
  const textOf = item => {
    if (!texts.has(item)) {
      const parts = item.cells ?? [item.firstElementChild];
      texts.set(item, Array.from(parts, part => part.textContent).join(' ').toLowerCase());
    }
    return texts.get(item);
  };

  const make = (name, properties) => Object.assign(document.createElement(name), properties);
  const filter = make('input', {type: 'search', placeholder: `Filter ${noun}: words, or -word to exclude`});
  filter.setAttribute('aria-label', `Filter ${noun}`);
  const count = make('span', {className: 'count'});
  const more = make('button', {textContent: 'Show more'});
  const above = make('div', {className: 'controls'});
  const below = make('div', {className: 'controls'});
  above.append(filter, count);
  below.append(more);
  list.before(above);
  list.after(below);

  let shown = items.slice(0, step);
  function update() {
    const words = filter.value.toLowerCase().split(/\s+/).filter(word => word && word !== '-');
    const matches = items.filter(item => words.every(
        word => word[0] === '-' ? !textOf(item).includes(word.slice(1)) : textOf(item).includes(word)));
    for (const item of shown) item.hidden = true;
    shown = matches.slice(0, limit);
    for (const item of shown) item.hidden = false;
    describe(matches.length);
    parent.prepend(...shown);  // Only these move, however long the list is.
  }
  function describe(matching) {
    count.textContent = `${shown.length} of ${matching} ${noun}` +
        (matching < items.length ? `, filtered from ${items.length}` : '');
    more.hidden = shown.length >= matching;
  }
  filter.addEventListener('input', () => { limit = step; update(); });
  more.addEventListener('click', () => { limit = Math.min(5 * limit, limit + 5000); update(); });
  describe(items.length);
  return order => { items = order(items); update(); };
}

// Failures stay first, and empty cells last, whichever way a column is sorted.
function addSorting(table, reorder) {
  const collator = new Intl.Collator('en', {numeric: true});
  const titles = Array.from(table.tHead.rows[0].cells);
  titles.forEach((title, column) => {
    const button = document.createElement('button');
    button.append(...title.childNodes);
    title.append(button);
    const isNumber = title.classList.contains('number');
    title.addEventListener('click', () => {
      const descending = title.getAttribute('aria-sort') === 'ascending';
      for (const other of titles) other.removeAttribute('aria-sort');
      title.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
      const compare = isNumber ? (a, b) => a - b : collator.compare;
      reorder(rows => rows.map(row => {
        const text = row.cells[column].textContent;
        const rank = (row.className === 'failed' ? 0 : 2) + (text === '' ? 1 : 0);
        return {row, rank, key: isNumber ? parseFloat(text) || 0 : text};
      }).sort((a, b) => a.rank - b.rank || (descending ? -1 : 1) * compare(a.key, b.key))
        .map(keyed => keyed.row));
    });
  });
}

for (const table of document.querySelectorAll('table.long')) {
  addSorting(table, addControls(table.parentElement, table.tBodies[0], table.id));
}
for (const charts of document.querySelectorAll('.charts.long')) addControls(charts, charts, 'trends');
