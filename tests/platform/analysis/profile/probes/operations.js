'use strict';

{
  const focused = () => /** @type {HTMLElement} */ (document.activeElement);
  /** @param {string} key */
  const press = (key) =>
    focused().dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true, cancelable: true}));
  /** @param {HTMLElement} box */
  const nameIn = (box) => box.getElementsByClassName('name')[0].textContent;
  const shownCycles = () => timeline.to - timeline.from;

  all('#operations [tabindex="0"]')[0].focus();
  press('ArrowDown');
  const counts = ['Enter', 'n', 'n', 'p', 'p'].map((key) => {
    press(key);
    return byId('picked-count').innerText.split(':')[0];
  });
  const picked = nameIn(byId('picked'));
  const marked = occurrences.spans.reduce((total, {start, end}) => total + end - start, 0);
  const shown = shownCycles();
  press('+');
  const {from} = timeline;
  press('ArrowLeft');
  press('Escape');
  const focusAfterEscape = nameIn(focused());
  const filter = /** @type {HTMLInputElement} */ (byId('filter'));
  const matches = ['latency', '25.2 mb', 'never ran', 'no such thing'].map((words) => {
    filter.value = words;
    filter.dispatchEvent(new Event('input'));
    return operationNames();
  });
  tell({
    picked, counts, matches,
    marked_cycles: marked,
    shown_share: shown / timeline.cycles,
    zoom: shownCycles() / shown,
    pan: (timeline.from - from) / shownCycles(),
    focus_after_escape: focusAfterEscape,
    no_match: byId('no-match').innerText,
  });
}
