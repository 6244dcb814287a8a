import { hasToken, setToken } from '../api.js';
import { h } from '../dom.js';
import { empty, failure, form, sheet } from '../parts.js';

/** @param {() => unknown} connect */
export function signInView(connect) {
  const input = h('input', { type: 'password', 'aria-label': 'Token', placeholder: 'Token', autocomplete: 'current-password', required: true, pattern: '[ -~]+' });
  const submit = () => (setToken(input.value.trim()), connect());
  return sheet(empty('This server needs its token', 'Enter the TRAWL_TOKEN that it was started with. It is kept until you close this tab.',
    form('row', submit, input, h('button', { class: 'primary' }, 'Sign in')),
    hasToken() && failure('That is not the token.')));
}
