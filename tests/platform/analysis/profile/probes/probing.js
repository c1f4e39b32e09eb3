'use strict';
/* exported all, operationNames, tell */

// A probe runs after a page's own scripts, uses the page as a reader would, and tells what it saw.

/** @param {string} selector */
function all(selector) {
  return /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
}

function operationNames() {
  return all('#operations .name').map((name) => name.innerText);
}

/**
 * In hexadecimal, which the browser's dump of the page leaves as it is.
 * @param {object} seen
 */
function tell(seen) {
  document.body.textContent = 'seen:' + Array.from(new TextEncoder().encode(JSON.stringify(seen)),
    (byte) => byte.toString(16).padStart(2, '0')).join('');
}
