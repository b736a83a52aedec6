// After a click on Remove, the next row's button slides under the pointer. It must not take a double click's second half.
window.psycoreOnce ??= document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[class*=st-key-once]")) event.stopPropagation();
}, true) ?? true;
