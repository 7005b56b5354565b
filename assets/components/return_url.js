// A sign-in ends on the first page, so this stores the requested URL and returns to it afterwards.

const STORAGE_KEY = "wedge-return-url";

export default function ({ data: { isSignedIn } }) {
  if (!isSignedIn) return sessionStorage.setItem(STORAGE_KEY, location.href);
  const returnUrl = sessionStorage.getItem(STORAGE_KEY);
  sessionStorage.removeItem(STORAGE_KEY);
  const isOnFirstPage = location.pathname.endsWith("/");
  if (returnUrl && isOnFirstPage && new URL(returnUrl).pathname !== location.pathname) location.replace(returnUrl);
}
