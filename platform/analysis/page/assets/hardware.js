'use strict';
/* exported showMemories, showFaults */

const LISTED_FAULTS = 100;

/** @param {RunReport} report */
function showMemories({memories}) {
  const table = byId('memories');
  /** @type {[string, Memory, string][]} */
  const all = [['hbm', memories.hbm, 'chip'], ['cmem', memories.cmem, 'chip'],
    ['vmem', memories.vmem, 'core']];
  for (const [unit, {peak_bytes: peak, size_bytes: size, holders}, owner] of all) {
    if (peak === 0) continue;
    addRow(table, 1, [
      element('span', '', dot(colourOf(unit)), `${unit.toUpperCase()} `,
        element('span', 'soft', `of a ${owner}, ${binary(size)}`)),
      binary(peak), percent(share(peak, size)),
    ]).className = 'heading';
    for (const {kind, name, bytes} of holders) {
      addRow(table, 1, [element('span', '', `${kind} `, element('span', 'soft', clipped(name))),
        binary(bytes), percent(share(bytes, size))]);
    }
  }
  byId('memories-section').hidden = table.children.length === 0;
}

/** @param {RunReport} report */
function showFaults({faults}) {
  byId('faults-section').hidden = !faults;
  if (!faults) return;
  byId('faults-hint').textContent = Object.entries(faults)
    .filter(([name, count]) => name === 'injected' || (typeof count === 'number' && count > 0))
    .map(([name, count]) => `${count} ${name.replace(/_/g, ' ')}`).join(', ') + '.';
  const lines = faults.list.slice(0, LISTED_FAULTS).map(({text}) => text);
  const more = faults.list.length - lines.length;
  if (more > 0) lines.push(`and ${more} more, in report.json`);
  for (const line of lines) addRow(byId('faults'), 1, [line]);
}
