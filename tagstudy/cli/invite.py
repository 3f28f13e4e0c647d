import click

from tagstudy.cli.home import open_home


@click.command()
@click.argument("name")
@click.option("--role", type=click.Choice(["researcher", "judge", "admin"]), default="researcher", show_default=True)
@click.option("--reset", is_flag=True, help="End the password of an account that exists, and give a new link.")
def command(name: str, role: str, reset: bool) -> None:
    """Make an account, and print the one-use link with which its owner sets a password."""
    open_home()
    from django.core.exceptions import ValidationError

    from tagstudy.accounts import people
    from tagstudy.accounts.models import User
    from tagstudy.web.addresses import absolute_url

    try:
        if reset:
            user = User.objects.get(username=name)
            people.reset_password(user, None)
        else:
            user = people.invite(name, role, None)
    except User.DoesNotExist as error:
        raise click.ClickException(f"No account is named {name}. Leave out --reset to make it.") from error
    except ValidationError as error:
        raise click.ClickException(f"{name}: {' '.join(error.messages)}") from error
    click.echo(absolute_url(people.password_path(user)))
