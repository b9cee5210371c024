from typing import Any

from django import forms
from django.contrib.auth import login, password_validation
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from webcrawl_accounts import services
from webcrawl_accounts.models import User


class SignInView(auth_views.LoginView):
    template_name = "accounts/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"needs_first_admin": services.needs_first_admin()}


sign_out = login_not_required(auth_views.LogoutView.as_view())


class FirstAdminForm(forms.Form):
    username = forms.CharField(max_length=150, validators=[User.username_validator])
    password = forms.CharField(strip=False, validators=[password_validation.validate_password])


@login_not_required
def first_admin(request: HttpRequest, code: str) -> HttpResponse:
    if not services.is_open_setup_code(code):
        return render(request, "accounts/link_used.html", status=410)
    form = FirstAdminForm(request.POST or None)
    if form.is_valid():
        login(
            request,
            services.set_password(form.cleaned_data["username"], form.cleaned_data["password"], User.Role.ADMIN),
        )
        return redirect("spiders")
    return render(request, "accounts/first_admin.html", {"form": form})
