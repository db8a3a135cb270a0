export const defaults = {
  sessionLifetime: "12h",
  retryDelay: "2s",
  trashRetention: "30d",
  inviteLifetime: "7d",
};
