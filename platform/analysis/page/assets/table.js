'use strict';
/* exported SortedTable, numericColumn */

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {(item: Item) => number|string} key What it sorts by.
 * @property {(item: Item) => (string|Node)[]} cell
 * @property {boolean} [isText]
 * @property {(item: Item) => string} [remark] If not empty, it stands for the rest of the row.
 */

const MORE_ROWS = 200;

/**
 * @template Item
 * @param {string} title @param {(item: Item) => number} key
 * @param {(value: number) => string} format @returns {Column<Item>}
 */
function numericColumn(title, key, format) {
  return {title, key, cell: (item) => [key(item) > 0 ? format(key(item)) : '–']};
}

/**
 * So that "12 us" finds "12 µs".
 * @param {string} text
 */
function searchable(text) {
  return text.toLowerCase().replace(/µ/g, 'u');
}

/**
 * The table of a section, with its filter, its "more" button and its line for no matches.
 * @template Item
 */
class SortedTable {
  /**
   * @param {string} id @param {Item[]} items @param {Column<Item>[]} columns
   * @param {{sorted: number, descending: boolean, rows: number, describe?: (item: Item) => string,
   *   onPick?: (item: Item, row: HTMLElement) => void}} options `describe` gives a row's tooltip.
   */
  constructor(id, items, columns, {sorted, descending, rows, describe, onPick}) {
    this.items = items;
    this.columns = columns;
    this.sorted = sorted;
    this.descending = descending;
    this.limit = rows;
    this.describe = describe;
    this.onPick = onPick;
    /** @type {Map<Item, string>} */
    this.texts = new Map();
    this.table = /** @type {HTMLTableElement} */ (byId(id));
    this.filter = /** @type {HTMLInputElement} */ (byId('filter'));
    this.headings = columns.map((column, index) => this.headingOf(column, index));
    this.table.createTHead().append(element('tr', '', ...this.headings));
    this.body = this.table.createTBody();
    this.filter.oninput = () => this.render();
    byId('more').onclick = () => {
      this.limit += MORE_ROWS;
      this.render();
    };
    this.render();
  }

  /** @param {Column<Item>} column @param {number} index */
  headingOf({title, isText}, index) {
    // A key such as hbm.bandwidth_gb_s may wrap between its words.
    const words = title.split(/(?<=[._])/).flatMap((word) => [word, element('wbr', '')]);
    const heading = element('th', isText ? 'text' : '', element('button', '', ...words));
    heading.onclick = () => {
      this.descending = index === this.sorted ? !this.descending : !isText;
      this.sorted = index;
      this.render();
    };
    return heading;
  }

  /** @param {Item} item */
  rowOf(item) {
    const row = element('tr', '');
    for (const {cell, isText, remark} of this.columns) {
      if (remark && remark(item)) {
        const rest = String(this.columns.length - row.children.length);
        row.appendChild(element('td', 'text soft remark', remark(item)))
          .setAttribute('colspan', rest);
        break;
      }
      row.append(element('td', isText ? 'text' : '', ...cell(item)));
    }
    if (this.describe) row.title = this.describe(item);
    const {onPick} = this;
    if (!onPick) return row;
    row.className = 'pickable';
    row.tabIndex = -1;
    row.onclick = () => onPick(item, row);
    row.onkeydown = (event) => {
      const next = {
        ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling,
        Home: this.body.firstElementChild, End: this.body.lastElementChild,
      }[event.key];
      const picks = event.key === 'Enter' || event.key === ' ';
      if (picks || next !== undefined) event.preventDefault();
      if (picks) onPick(item, row);
      if (next instanceof HTMLElement) next.focus();
    };
    // The table is one stop for Tab, which comes back to the same row.
    row.onfocus = () => {
      for (const other of this.body.rows) other.tabIndex = other === row ? 0 : -1;
    };
    return row;
  }

  /**
   * All that its row shows.
   * @param {Item} item
   */
  textOf(item) {
    if (!this.texts.has(item)) {
      const row = this.rowOf(item);
      const parts = [...row.querySelectorAll('td, [title]')].map(
        (part) => `${part.textContent}\n${part.getAttribute('title') || ''}`);
      this.texts.set(item, searchable([row.title, ...parts].join('\n')));
    }
    return this.texts.get(item) || '';
  }

  render() {
    const wanted = this.filter.value.trim();
    const {key} = this.columns[this.sorted];
    const sign = this.descending ? -1 : 1;
    const matches = this.items
      .filter((item) => !wanted || this.textOf(item).includes(searchable(wanted)))
      .map((item) => ({item, key: key(item)}))
      .sort((a, b) => (Number(a.key > b.key) - Number(a.key < b.key)) * sign);
    this.body.replaceChildren(...matches.slice(0, this.limit).map(({item}) => this.rowOf(item)));
    if (this.onPick && matches.length > 0) this.body.rows[0].tabIndex = 0;
    this.headings.forEach((heading) => heading.removeAttribute('aria-sort'));
    this.headings[this.sorted]
      .setAttribute('aria-sort', this.descending ? 'descending' : 'ascending');
    byId('no-match').textContent = matches.length === 0 ? `Nothing matches “${wanted}”.` : '';
    byId('more').hidden = matches.length <= this.limit;
    byId('more').textContent = `Show more of ${matches.length.toLocaleString('en')}`;
  }
}
